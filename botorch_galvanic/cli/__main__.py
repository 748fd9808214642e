from botorch_galvanic.cli import main

main()
