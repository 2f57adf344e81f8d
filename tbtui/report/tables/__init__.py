"""The tables of transfers, as TransferBench draws them. `layouts/` puts them together for each preset."""
