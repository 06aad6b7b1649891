"""Running a step's tasks side by side."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed


def show_progress() -> None:
    logging.basicConfig(format="%(message)s")
    for name in ("contam_manifest_runners", "calibration"):
        logging.getLogger(name).setLevel(logging.INFO)


def side_by_side(work: Callable[..., None], tasks: Sequence[tuple[str, ...]], jobs: int) -> None:
    """Give each task a fresh process, so that no result depends on what ran before it."""
    with ProcessPoolExecutor(jobs, initializer=show_progress, max_tasks_per_child=1) as pool:
        running = {pool.submit(work, *task): task for task in tasks}
        try:
            for done in as_completed(running):
                done.result()
                logging.getLogger(__name__).info("Done: %s %s", work.__name__, " ".join(running[done]))
        finally:
            pool.shutdown(cancel_futures=True)
