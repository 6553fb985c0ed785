"""Items that HACAL makes up, with the advice of a simulated AI. They serve previews and the demo."""
