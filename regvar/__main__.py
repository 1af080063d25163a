from regvar.cli import main

main()
