"""Being an app on the user's desktop: its launcher, its one window and its surroundings. Nothing here imports Qt."""
