summary: malloc takes huge pages from the nodes' reserved pool
malloc_huge_pages: reserved
