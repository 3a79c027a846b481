from rki_assets.cluster.cli import cluster

cluster(prog_name="python -m rki_assets.cluster")
