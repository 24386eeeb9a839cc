"""Scrapy's side of a run, which the pipelines, loaders, exporters and storages share."""
