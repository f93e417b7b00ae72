package dev.steppe.model.node;

/** CPU in MHz, with memory and disk. */
public record Amount(long cpu, long memoryMb, long diskMb) {
    public static final Amount ZERO = new Amount(0, 0, 0);

    public Amount plus(Amount other) {
        return new Amount(cpu + other.cpu, memoryMb + other.memoryMb, diskMb + other.diskMb);
    }

    public Amount minus(Amount other) {
        return new Amount(cpu - other.cpu, memoryMb - other.memoryMb, diskMb - other.diskMb);
    }

    public boolean fitsIn(Amount room) {
        return cpu <= room.cpu && memoryMb <= room.memoryMb && diskMb <= room.diskMb;
    }
}
