# Cubic ice, with all its dipoles along z. Prints a line for each molecule: where its oxygen and two hydrogens are.
# Variables: nx, ny and nz, the cells of eight molecules; side, a cell's; and bond, the length of O-H.
BEGIN {
    split("0 0 0  0 2 2  2 0 2  2 2 0", centre)
    h = bond / sqrt(3)
    for (i = 0; i < nx; i++) for (j = 0; j < ny; j++) for (k = 0; k < nz; k++)
        for (site = 0; site < 4; site++) for (second = 0; second < 2; second++) {
            x = side * (i + (centre[3 * site + 1] + second + 0.5) / 4)
            y = side * (j + (centre[3 * site + 2] + second + 0.5) / 4)
            z = side * (k + (centre[3 * site + 3] + second + 0.5) / 4)
            across = second ? -h : h
            printf "%.6f %.6f %.6f %.6f %.6f %.6f %.6f %.6f %.6f\n",
                x, y, z, x + across, y + h, z + h, x - across, y - h, z + h
        }
}
