plan:
	terraform plan
