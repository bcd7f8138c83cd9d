"""How pages write dates, for `FORMAT_MODULE_PATH`."""
