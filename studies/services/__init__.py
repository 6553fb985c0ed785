"""The rules. Views, commands and tasks call these, and hold none of their own."""
