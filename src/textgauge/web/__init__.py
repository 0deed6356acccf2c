"""The web application: the owner's pages, and the page on which judges work."""
