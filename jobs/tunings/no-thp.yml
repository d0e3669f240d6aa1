summary: Transparent huge pages off for the ranks
thp: "off"
