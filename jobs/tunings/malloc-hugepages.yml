summary: malloc asks for transparent huge pages
malloc_huge_pages: transparent
