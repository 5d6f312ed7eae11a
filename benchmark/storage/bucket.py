"""Stored files in an S3-compatible bucket, used when FACEBENCH_STORAGE_URL is set."""

from datetime import datetime
from http import HTTPStatus

from botocore.config import Config
from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    # Beyond this a download goes to a temporary file.
    max_memory_size = 16 << 20
    # The defaults would keep an upload waiting for five minutes on a store that is down.
    client_config = Config(
        connect_timeout=3,
        read_timeout=20,
        retries={"mode": "standard", "total_max_attempts": 2},
        # Many stores other than Amazon's refuse the checksum trailers that boto3 would send.
        request_checksum_calculation="when_required",
    )

    def get_modified_time(self, name: str) -> datetime:
        """A missing object is a FileNotFoundError, as on a disk and as `open` has it."""
        try:
            modified: datetime = super().get_modified_time(name)
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(name) from None
            raise
        return modified
