"""The main job in a web browser. Each step runs a command of the command line, and shows what that said."""
