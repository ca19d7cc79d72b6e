shop::motto: from the module
