from gaitgate.cli.main import main

main()
