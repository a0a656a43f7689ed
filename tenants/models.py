from tenants.discovery import subject_modules

subject_modules("tenants", "models")
