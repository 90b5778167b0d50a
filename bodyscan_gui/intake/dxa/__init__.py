"""DXA exports: files, folders, discs and zips in; pictures with their scale and header out."""
