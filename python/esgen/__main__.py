from esgen.commands import main

raise SystemExit(main())
