from subword.cli import main

main()
