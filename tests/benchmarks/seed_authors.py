"""What authors make, on top of the instances and agents of `seed_operators`."""


def seed():
    pass
