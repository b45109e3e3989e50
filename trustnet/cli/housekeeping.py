"""Commands that make data folders, and look after the cache."""

from pathlib import Path


def convert(data: Path, *, out: Path, labels: Path | None = None, config: Path | None = None) -> str:
    """Convert an export or a spreadsheet to Parquet tables.

    Args:
        out: The data folder to write.
    """
    from trustnet.data.convert import convert as write_folder
    from trustnet.pipeline.config import RunSettings

    write_folder(data, out, labels, RunSettings.of(config).data)
    return f"Wrote {out}."


def synth(*, out: Path, users: int = 1000, posts: int = 30, pictures: int = 60, rings: int = 0, seed: int = 0) -> str:
    """Generate synthetic accounts to try the commands on.

    Args:
        out: The data folder to write.
        users: How many accounts.
        posts: The mean number of posts per account.
        pictures: How many distinct pictures the posts share.
        rings: How many coordinated groups to plant among the fakes.
        seed: The same seed gives the same data.
    """
    from trustnet.data.synthetic.generator import synthesize

    synthesize(out, users, posts, pictures, rings, seed)
    return f"Wrote {users:,} synthetic accounts to {out}."


def cache(*, trim: str | None = None) -> None:
    """Show the size of the encoder cache, or trim it.

    Args:
        trim: Drop the oldest entries until it is under this size, such as 2GB. 0 empties it.
    """
    from trustnet.encoding.cache import cache_files, cache_folder, cache_limit, trim_cache

    if trim is not None:
        trim_cache(cache_limit(trim))
    size, limit = sum(cache_files().values()) / 1e6, cache_limit() / 1e6
    print(f"{cache_folder()} holds {size:,.1f} MB. Its limit, TRUSTNET_CACHE_LIMIT, is {limit:,.0f} MB.")
