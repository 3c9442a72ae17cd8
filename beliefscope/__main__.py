from beliefscope.app.cli import main

main()
