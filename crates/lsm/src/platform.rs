//! Hints to the processor and the kernel. Each may be ignored without changing any result.

#![allow(unsafe_code)]

const CACHE_LINE: usize = 64;

/// Starts loading the `len` bytes at `start`, which need not be a valid address.
#[inline(always)]
pub(crate) fn prefetch<T>(start: *const T, len: usize) {
    for line in 0..len.div_ceil(CACHE_LINE) {
        let address = start.cast::<i8>().wrapping_add(line * CACHE_LINE);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch never faults, and changes no register, flag or memory.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let _ = address;
    }
}

/// Asks for huge pages under an allocation, which spares page faults and TLB misses.
pub(crate) fn prefer_huge_pages(start: *mut u8, len: usize) {
    #[cfg(target_os = "linux")]
    {
        let skipped = start.addr().wrapping_neg() % rustix::param::page_size();
        let (start, len) = (start.wrapping_add(skipped), len.saturating_sub(skipped));
        // SAFETY: this advice changes neither the contents nor the validity of any memory.
        let _ = unsafe { rustix::mm::madvise(start.cast(), len, rustix::mm::Advice::LinuxHugepage) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, len);
}

/// Makes the calling thread yield to the ones that serve users. Only Linux keeps a priority per thread.
pub(crate) fn lower_thread_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(steps);
    #[cfg(not(target_os = "linux"))]
    let _ = steps;
}
