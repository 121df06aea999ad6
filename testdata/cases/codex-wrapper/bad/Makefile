deploy:
	terraform apply -auto-approve
