//! mimalloc, with the next free block fetched ahead.
//!
//! A compile's memory outgrows the processor's cache, so an allocation would mostly wait for its
//! block to arrive. mimalloc leaves the address of the next one in a block's first word.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

pub struct Allocator;

// SAFETY: every call goes to mimalloc as it is, and no block is changed.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that mimalloc needs.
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
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe { MiMalloc.realloc(block, layout, new_size) }
    }
}
