from shakedown.cli import main

main()
