from netwright.cli.app import main

main()
