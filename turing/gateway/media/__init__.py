"""Images, sound, moderations and files, passed to the hosts that have them."""
