from actcli.cli.main import run

run()
