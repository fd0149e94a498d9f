"""`dre train`."""

from typer import Typer

from training.cli import data, export, run, show, stages

app = Typer(help="Make a critic.", no_args_is_help=True, rich_markup_mode=None)
_STAGES = data.collect, data.data, stages.sft, stages.grpo, export.export
for command in (run.run, run.smoke, show.show, *_STAGES):
    app.command()(command)
