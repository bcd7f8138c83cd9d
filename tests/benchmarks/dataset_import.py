"""Time importing and exporting a dataset in each format, in a scratch database.

SQLite:      python -m tests.benchmarks.dataset_import [ROWS]
PostgreSQL:  python -m tests.support.services python -m tests.benchmarks.dataset_import
"""

import csv
import json
import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import django
import openpyxl

HEADER = ["id", "topic", "question", "expected"]


def rows(count):
    for number in range(count):
        question = f"Où est la commande {number}, et quand arrive-t-elle ? " * 3
        yield [number, f"topic {number % 40}", question, f"Demain, à {number % 24} heures."]


def write(path, count):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(HEADER)
        for row in rows(count):
            sheet.append(row)
        book.save(path)
        return
    with path.open("w", newline="", encoding="utf-8") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(HEADER)
            csv.writer(file).writerows(rows(count))
        else:
            file.writelines(
                json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in rows(count)
            )


@contextmanager
def timed(label):
    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    wall, cpu, before = time.perf_counter(), time.process_time(), peak()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label:14} {cpu:5.1f} s CPU {wall:5.1f} s wall, peak memory +{peak() - before:.0f} MB")


def main(count):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.files.uploadedfile import UploadedFile
    from django.db import connection

    from agents.datasets import downloads, importing
    from agents.datasets.models import Dataset
    from agents.datasets.reading.base import Options

    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        with tempfile.TemporaryDirectory() as folder:
            for kind in ("csv", "jsonl", "xlsx"):
                path = Path(folder, f"data.{kind}")
                if not (child := os.fork()):  # so that writing does not raise the peak
                    write(path, count)
                    os._exit(0)
                os.waitpid(child, 0)
                with path.open("rb") as file, timed(f"import {kind}"):
                    upload = UploadedFile(file, path.name, size=path.stat().st_size)
                    dataset = importing.from_file(Dataset(), upload, Options())
                assert dataset.row_count == count
        for kind in downloads.FORMATS:
            with timed(f"export {kind}"):
                assert sum(map(len, downloads.download(dataset, kind))) > count
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
