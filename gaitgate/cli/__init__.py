"""The command line. Modules here import only click at the top, so that --help is instant."""
