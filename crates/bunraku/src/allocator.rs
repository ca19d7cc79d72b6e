//! mimalloc, with the next free block fetched ahead, and without its pages for medium blocks.
//!
//! A compile's memory outgrows the processor's cache, so an allocation would mostly wait for its
//! block to arrive. mimalloc leaves the address of the next one in a block's first word.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

pub struct Allocator;

/// mimalloc gives each of these sizes a page of 512 KB, of which few blocks are ever used. Under the
/// kernel's huge pages all of it is resident, so the C library takes them.
#[inline]
fn is_medium(size: usize) -> bool {
    (10 * 1024 + 1..=80 * 1024).contains(&size)
}

// SAFETY: a block's size says which allocator has it, and each call for it goes there as it is.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_medium(layout.size()) {
            // SAFETY: the caller's promises are those that either allocator needs.
            return unsafe { System.alloc(layout) };
        }
        // SAFETY: as above.
        let block = unsafe { MiMalloc.alloc(layout) };
        #[cfg(target_arch = "x86_64")]
        if layout.size() >= size_of::<usize>() && !block.is_null() {
            // SAFETY: the word lies in the block. Its value never reaches Rust, and a prefetch of
            // any address is harmless.
            unsafe {
                std::arch::asm!(
                    "mov {next}, [{block}]",
                    "prefetcht0 [{next}]",
                    block = in(reg) block,
                    next = lateout(reg) _,
                    options(readonly, nostack, preserves_flags),
                );
            }
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe {
            if is_medium(layout.size()) {
                System.dealloc(block, layout);
            } else {
                MiMalloc.dealloc(block, layout);
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe {
            if is_medium(layout.size()) {
                System.alloc_zeroed(layout)
            } else {
                MiMalloc.alloc_zeroed(layout)
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if !is_medium(layout.size()) && !is_medium(new_size) {
            // SAFETY: as in `alloc`.
            return unsafe { MiMalloc.realloc(block, layout, new_size) };
        }
        // SAFETY: the caller promises that the new size suits this alignment. The two blocks are
        // apart, and each holds what is copied.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_keeps_its_content_as_it_passes_between_the_allocators() {
        let mut numbers = Vec::new();
        for number in 0..50_000_u32 {
            numbers.push(number);
        }
        for length in [30_000, 20_480, 5_000, 2_560, 10] {
            numbers.truncate(length as usize);
            numbers.shrink_to_fit();
            assert!(numbers.iter().copied().eq(0..length));
        }
        assert!(vec![0_u8; 20_000].iter().all(|byte| *byte == 0));
    }
}
