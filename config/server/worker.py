"""The django-q2 cluster's process: `python -m config.server.worker`, under the supervisor."""

import os
import uuid

from config.server import startup


def main() -> None:
    cluster_id = uuid.uuid4()
    os.environ["CORE_CLUSTER_ID"] = cluster_id.hex
    with startup.loading():
        from config.server.cluster import Cluster
    Cluster(cluster_id).start()


if __name__ == "__main__":
    main()
