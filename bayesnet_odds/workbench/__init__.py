"""The workbench: a page on which to build a model and try findings, and a JSON API."""
