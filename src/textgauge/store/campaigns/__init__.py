"""The tables of campaigns, their judges and their tasks."""
