from tenants.discovery import subject_modules

subject_modules("improvements", "models")
