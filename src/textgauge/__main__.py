from textgauge.cli import main

main()
