"""A finished batch, opened to look through its fits and correct their masks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from bodyscan_gui.body.model import model_version
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.provenance import Provenance
from bodyscan_gui.core.quantities import shape_name
from bodyscan_gui.core.views import View
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import DXA_COLUMN
from bodyscan_gui.intake.dxa.typed_box import TypedBox
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.pipeline.method import Method
from bodyscan_gui.research.cohort.checking import check_row
from bodyscan_gui.research.cohort.digests import content_digest
from bodyscan_gui.research.cohort.masks import Corrections, picture_key
from bodyscan_gui.research.cohort.meshes import require_free_folder, write_meshes
from bodyscan_gui.research.cohort.outputs import batch_columns, write_outputs
from bodyscan_gui.research.cohort.overlays import Overlay, unpack_overlays
from bodyscan_gui.research.cohort.row_views import RowReader, RowView
from bodyscan_gui.research.cohort.rows import fit_row, reader_and_method
from bodyscan_gui.research.cohort.settings import FOLDER_NAME, BatchSettings
from bodyscan_gui.research.cohort.store import open_store, store_path
from bodyscan_gui.segmentation.dxa.reading import DxaScan, NoBodyError
from bodyscan_gui.support.arrays import Mask
from bodyscan_gui.support.files import FilePath, write_bytes
from bodyscan_gui.support.progress import Progress, part_of, silent

_NO_DXA = "This row has no DXA image."
_KEPT = "The correction is saved, and applies when you run the batch again."


class Cohort:
    """A finished batch, opened to look through its fits and correct their masks.

    Rows are numbered from 0, in the order of the results. Any thread may call, one at a time.

    Args:
        results: The table that `run_batch` wrote.

    Raises:
        InputError: If no finished batch lies beside it.
    """

    has_fits = has_shapes = True

    def __init__(self, results: FilePath) -> None:
        self.path = Path(results).absolute()
        unknown = InputError(f"{self.path.name} has no finished batch in a {FOLDER_NAME} folder beside it: run one.")
        if not store_path(self.path).is_file():
            raise unknown
        with open_store(self.path) as store:
            about, self._keys = store.about(), store.keys()
        if about is None:
            raise unknown
        self.settings = BatchSettings.from_dict(self.path, about["settings"])
        self.is_as_written = not self.path.exists() or about["results"] == content_digest(self.path)
        self.body_models = dict(zip(map(Sex, about["body_model_sexes"]), self.settings.body_models, strict=True))

    def __len__(self) -> int:
        return len(self._keys)

    def rows(self) -> Iterator[Row]:
        with open_store(self.path) as store:
            yield from map(store.cells, self._keys)

    def overlays(self, position: int) -> list[Overlay]:
        with open_store(self.path) as store:
            return unpack_overlays(store.overlays(self._keys[self._row_number(position)]))

    def read(self, position: int) -> tuple[Patient, dict[str, RowView]]:
        """The row's patient, and by manifest column its `automatic` view and the `view` with any correction."""
        return RowReader(self.settings).read(self._visit(position))

    def correct(self, position: int, corrected: Mapping[str, View | Mask], progress: Progress = silent) -> Row:
        """Keep these masks for the row's columns, refit it, and write the results again. Returns the new row."""
        position = self._row_number(position)
        corrections, (_, views) = Corrections(self.settings.folder), self.read(position)
        if unknown := corrected.keys() - views.keys():
            raise InputError(f"This row has no {min(unknown)} picture.")
        for column, edit in corrected.items():
            key, automatic = views[column].key, views[column].automatic
            corrections.put(key, automatic, edit if isinstance(edit, View) else replace(automatic, mask=edit))
        return self._refit(position, corrections, progress)

    def has_dxa(self, position: int) -> bool:
        return self._visit(position).path(DXA_COLUMN) is not None

    def dxa_page(self, position: int) -> DxaScan:
        """The row's DXA picture, whether or not a body was found in it."""
        try:
            page = RowReader(self.settings).dxa_image(self._visit(position))
        except NoBodyError as error:
            if (page := error.dxa_image) is None:
                raise
        if page is None:
            raise InputError(_NO_DXA)
        return page

    def set_dxa_box(self, position: int, box: str, progress: Progress = silent) -> Row:
        """Keep where the body is, typed as for `dxa_box`, in place of any corrected outline, and refit the row."""
        if not self.has_dxa(position):
            raise InputError(_NO_DXA)
        TypedBox.parse(box)
        corrections, key = Corrections(self.settings.folder), picture_key(self._visit(position), DXA_COLUMN)
        write_bytes(corrections.box_path(key), box.encode())
        corrections.path(key).unlink(missing_ok=True)
        return self._refit(self._row_number(position), corrections, progress)

    def write_meshes(self, folder: FilePath, *, overwrite: bool = False, progress: Progress = silent) -> int:
        """Write each fitted body as `ID.body.ply`, in the reference pose. Returns how many."""
        require_free_folder(Path(folder), overwrite)
        method = Method.load(body_models=self.settings.body_models)
        chosen = {each.provenance.body_model_label for each in method.body_models} or {""}
        for version in {str(row["model_version"]) for row in self.rows() if row.get(shape_name(0)) is not None}:
            made = Provenance.from_model_version(version)
            if made.built_in_version != model_version() or made.body_model_label not in chosen:
                raise InputError(f"The body model has changed since {self.path.name} was made: run the batch again.")
        return write_meshes(Path(folder), self.rows(), len(self), method, progress)

    def _visit(self, position: int) -> ManifestRow:
        with open_store(self.path) as store:
            return store.visit(self._row_number(position))

    def _row_number(self, position: int) -> int:
        if position not in range(len(self)):
            raise InputError(f"{self.path.name} has rows 0 to {len(self) - 1}, and no row {position}.")
        return int(position)  # SQLite finds no row by a NumPy integer, which is what pandas gives.

    def _refit(self, position: int, corrections: Corrections, progress: Progress) -> Row:
        with open_store(self.path) as store:
            about, keys, visit = store.about(), store.keys(), store.visit(position)
            if about is None or keys != self._keys:
                raise InputError(f"Another batch has written {self.path.name}: open it again. {_KEPT}")
            if about["basis"] != self.settings.basis():
                raise InputError(f"BodyScan or a model has changed since this batch ran. {_KEPT}")
            if self.path.exists() and about["results"] != content_digest(self.path):
                raise InputError(f"{self.path.name} has been edited since the batch, so it is left alone. {_KEPT}")
            progress(0, "Fitting the row")
            keys[position] = check_row(visit, about["basis"], corrections).key
            try:
                store.put(keys[position], fit_row(self.settings, visit))
                columns = batch_columns(reader_and_method(self.settings)[1], bool(self.settings.second_opinion))
            finally:
                reader_and_method.cache_clear()
            write_outputs(self.path, columns, store, keys, part_of(progress, 0.2, 1))
            store.finish(about | {"results": content_digest(self.path)}, [(position, keys[position], visit)], len(keys))
            self._keys = keys
            return store.cells(keys[position])
