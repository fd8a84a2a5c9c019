from hotel.cli import main

main()
