from contam_manifest.cli.main import main

main()
