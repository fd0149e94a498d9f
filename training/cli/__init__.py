from typer import Typer

from training.cli import data, export, show, stages

app = Typer(help="Make a critic.", no_args_is_help=True, rich_markup_mode=None)
for command in (show.show, data.collect, data.data, stages.sft, stages.grpo, export.export):
    app.command()(command)
