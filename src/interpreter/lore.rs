pub struct Lore;
