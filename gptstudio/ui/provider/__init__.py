"""The Provider pane, with its Describe and Configure sides, and the Metadata pane."""
