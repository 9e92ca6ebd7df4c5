"""Surveillance: guideline rules, alerts, trends and what a load changed."""
