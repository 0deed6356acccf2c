"""The one data model that every workflow shares."""
